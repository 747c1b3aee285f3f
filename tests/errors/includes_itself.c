#include __FILE_NAME__ // error: nested deeper than the limit of 200 files
