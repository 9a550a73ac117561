/* The sign of a number. */
#ifndef SIGN_H
#define SIGN_H

int sign(long long number);

#endif
