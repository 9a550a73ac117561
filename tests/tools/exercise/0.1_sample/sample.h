/* The learner gets a copy to read. The check always uses this one. */
#ifndef SAMPLE_H
#define SAMPLE_H

int larger(int a, int b);

#endif
