#ifndef PARTLY_H
#define PARTLY_H
partly += 10;
#endif
partly++;
