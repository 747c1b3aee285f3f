#ifndef CIRCLE_H
#define CIRCLE_H

/* The radius of the circle with this area. */
double circle_radius(double area);

#endif
