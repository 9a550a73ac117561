/* The whole of the library harness_kit, for a test that wants one #include. */
#ifndef HARNESS_KIT_H
#define HARNESS_KIT_H

#include "buffer.h"
#include "edits.h"
#include "expect.h"
#include "files.h"
#include "lines.h"
#include "listening.h"
#include "lookups.h"
#include "net.h"
#include "process.h"
#include "runner.h"
#include "server.h"
#include "valgrind.h"
#include "watchdog.h"

#endif
