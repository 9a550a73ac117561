/* The spool, against a model that only counts: queue N holds a known run of bytes. */
#include "spool.h"
#include "unit.h"

enum { QUEUES = 4, PIECE_MAX = 40000 };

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
    FILE *out = tmpfile();
    CHECK(out != NULL);
    CHECK_EQUAL(spool_drain(spool, &queues[number].queue, out), 0);
    CHECK(fseek(out, 0, SEEK_SET) == 0);
    for (int byte; (byte = getc(out)) != EOF;)
        CHECK((char)byte == byte_at(number, queues[number].drained++));
    CHECK_EQUAL(queues[number].drained, queues[number].added);
    fclose(out);
}

static void queues_keep_their_own_bytes_in_order(void) {
    struct spool spool = {0};
    random_seed(first_seed());
    for (int step = 0; step < 600; step++)
        (random_below(4) == 0 ? drain : add)(&spool, random_below(QUEUES));
    for (size_t i = 0; i < QUEUES; i++)
        drain(&spool, i);
    CHECK_EQUAL(spool.end, 0); /* the space is used again */
    spool_close(&spool);
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(queues_keep_their_own_bytes_in_order));
}
