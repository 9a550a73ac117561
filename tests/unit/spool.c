/* The spool, against a model that only counts: queue N holds a known run of bytes. */
#include "spool.h"
#include "unit.h"

#include <sys/stat.h>

enum { QUEUES = 4, PIECE_MAX = 40000, MEBIBYTE = 1024 * 1024 };

static struct {
    struct spool_queue queue;
    size_t added, drained;
} queues[QUEUES];

static char byte_at(size_t queue, size_t offset) {
    return (char)((offset + 50 * queue) % 251);
}

static void add(struct spool *spool, size_t number) {
    static char piece[PIECE_MAX];
    size_t size = random_below(8) == 0 ? random_below(PIECE_MAX) : random_below(20);
    for (size_t i = 0; i < size; i++)
        piece[i] = byte_at(number, queues[number].added++);
    CHECK_EQUAL(spool_append(spool, &queues[number].queue, piece, size), 0);
}

static void drain(struct spool *spool, size_t number) {
    while (queues[number].queue.count > 0) {
        char block[SPOOL_BLOCK];
        ssize_t size = spool_pop(spool, &queues[number].queue, block);
        CHECK(size > 0);
        for (ssize_t i = 0; i < size; i++)
            CHECK(block[i] == byte_at(number, queues[number].drained++));
    }
    CHECK_EQUAL(queues[number].drained, queues[number].added);
}

static void queues_keep_their_own_bytes_in_order(void) {
    struct spool spool = {0};
    random_seed(first_seed());
    for (int step = 0; step < 600; step++)
        (random_below(4) == 0 ? drain : add)(&spool, random_below(QUEUES));
    for (size_t i = 0; i < QUEUES; i++)
        drain(&spool, i);
    CHECK_EQUAL(spool.used, 0);
    spool_close(&spool);
}

static off_t file_size(const struct spool *spool) {
    struct stat info;
    CHECK_EQUAL(fstat(spool->fd, &info), 0);
    return info.st_size;
}

static void the_file_follows_what_is_waiting(void) {
    static char block[SPOOL_BLOCK];
    struct spool spool = {0};
    struct spool_queue stays = {0}, passes = {0};
    CHECK_EQUAL(spool_append(&spool, &stays, block, 1), 0);
    for (int pass = 0; pass < 3; pass++) {
        while (passes.count < 2 * MEBIBYTE / SPOOL_BLOCK)
            CHECK_EQUAL(spool_append(&spool, &passes, block, sizeof block), 0);
        CHECK_EQUAL(file_size(&spool), 2 * MEBIBYTE + SPOOL_BLOCK);
        while (passes.count > 0)
            CHECK_EQUAL(spool_pop(&spool, &passes, block), SPOOL_BLOCK);
        CHECK(file_size(&spool) < MEBIBYTE);
    }
    spool_close(&spool);
}

static void it_is_full_just_before_its_limit(void) {
    static const char block[SPOOL_BLOCK];
    struct spool spool = {0};
    struct spool_queue queue = {0};
    while (!spool_is_full(&spool) && queue.count < SPOOL_MAX / SPOOL_BLOCK)
        CHECK_EQUAL(spool_append(&spool, &queue, block, sizeof block), 0);
    CHECK_EQUAL(file_size(&spool), 255L * 1024 * 1024);
    spool_close(&spool);
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(queues_keep_their_own_bytes_in_order),
                     TEST(the_file_follows_what_is_waiting),
                     TEST(it_is_full_just_before_its_limit));
}
