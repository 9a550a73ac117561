/* Makes the standard streams safe to write to, before the program opens anything. */
#ifndef STREAMS_H
#define STREAMS_H

void streams_prepare(void);

#endif
