/* What the plugin and the other library give the program. */
#ifndef PARTS_H
#define PARTS_H

void other_library_run(void);

struct plugin {
    int (*start)(void);
    void (*stop)(void);
};

#endif
