/* Reads the names that students, browsers and course sites give to a file. None of these looks at
 * the disk. What they return lasts until exit. */
#ifndef EXERCISE_FILE_NAMES_H
#define EXERCISE_FILE_NAMES_H

#include <stdbool.h>

/* Whether it ends in .c, or in what that turns into: .c.txt, .C, .c (1) and so on. */
bool is_c_name(const char *name);

/* The file of an exercise or lab that this is named after, or NULL. For Ada_Resume (2).c, it is
 * resume.c. */
const char *file_meant_by(const char *name);

/* The student whom the name starts with, or NULL. */
const char *owner_in_name(const char *name);

/* The name as the student had it, before a course site added to it. */
const char *without_site_prefix(const char *name);

#endif
