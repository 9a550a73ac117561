/* The starter. */
#include "sign.h"

int sign(long long number) {
    return (int)number;
}
