#include "circle.h"

#include <math.h>

double circle_radius(double area) { return sqrt(area / acos(-1)); }
