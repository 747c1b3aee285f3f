/* Two entries of the library's table of messages, which the driver never prints. */
#define JVERSION ""
#define JCOPYRIGHT_SHORT ""
