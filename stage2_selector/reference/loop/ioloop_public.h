/* What the public headers share. Nothing here is needed to use the library or to understand it. */
#ifndef IOLOOP_PUBLIC_H
#define IOLOOP_PUBLIC_H

/* Only the installed library has this file, which gives its linker names a prefix. */
#if __has_include("ioloop_names.h")
#include "ioloop_names.h"
#endif

/* A shared library exports only what is declared between these two. C++ can call it too. */
#ifdef __cplusplus
#define IOLOOP_BEGIN_PUBLIC _Pragma("GCC visibility push(default)") extern "C" {
#define IOLOOP_END_PUBLIC                                                                          \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define IOLOOP_BEGIN_PUBLIC _Pragma("GCC visibility push(default)")
#define IOLOOP_END_PUBLIC _Pragma("GCC visibility pop")
#endif

/* A `name` for a *_named call that also says where the call is. `arguments` is the text of a call's
 * arguments, of which the last but one names the function. The observer takes the string apart.
 * The preprocessor could not: it would split an argument such as &(struct point){1, 2}. */
#define IOLOOP_CALL_SITE(arguments) "\001" IOLOOP_TEXT_OF(__LINE__) ":" __FILE__ "\001" arguments
#define IOLOOP_TEXT_OF(macro) IOLOOP_QUOTE(macro)
#define IOLOOP_QUOTE(text) #text

#endif
