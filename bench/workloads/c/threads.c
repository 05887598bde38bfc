/* Threads that build small messages. Most are kept briefly and dropped by their
 * maker; one in eight goes through a shared queue to whichever thread comes by.
 *
 * Arguments: scale seed threads (default 2). The total work and the checksum do
 * not depend on the number of threads. */
#include "workload.h"

enum {
    MAX_THREADS = 256,
    RECENT = 256,    /* messages each thread keeps alive */
    BACKLOG = 16384, /* messages left waiting in the queue */
    MESSAGES = 4000000,
};

typedef struct Part {
    OBJECT_HEADER
    struct Part *next;
    uint64_t value;
} Part;
POINTER_FIELDS(Part, next);

typedef struct Message {
    OBJECT_HEADER
    struct Message *next;
    Part *parts;
    Bytes *body;
} Message;
POINTER_FIELDS(Message, next, parts, body);

typedef struct {
    OBJECT_HEADER
    Message *head, *tail;
    size_t length;
} Queue;
POINTER_FIELDS(Queue, head, tail);

/* Lives on the main thread's stack. */
typedef struct {
    pthread_t thread;
    Queue *queue;
    uint64_t seed, sum;
    int64_t first, end;
} Worker;

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static Message *make_message(Random *random)
{
    Message *message = NEW(Message);
    STORE(message, body, filled_bytes(16 + below(random, 96), 'b'));
    for (uint32_t count = 4 + below(random, 16); count; count--) {
        Part *part = NEW(Part);
        part->value = below(random, 1000);
        STORE(part, next, message->parts);
        STORE(message, parts, part);
    }
    return message;
}

/* Reads a message for the last time. */
static uint64_t consume(Message *message)
{
    if (!message)
        return 0;
    uint64_t result = sample_bytes(message->body);
    for (Part *part = message->parts, *next; part; part = next) {
        result = mix(result, part->value);
        next = part->next;
        FREE(part);
    }
    FREE(message->body);
    FREE(message);
    return result;
}

static void push(Queue *queue, Message *message)
{
    if (queue->length++)
        STORE(queue->tail, next, message);
    else
        STORE(queue, head, message);
    STORE(queue, tail, message);
}

/* Unlinks the message, or one stale pointer to it would retain all later ones. */
static Message *pop(Queue *queue)
{
    Message *message = queue->head;
    STORE(queue, head, message->next);
    STORE(message, next, NULL);
    if (!--queue->length)
        STORE(queue, tail, NULL);
    return message;
}

/* Hands a message in and, once the backlog is full, takes the oldest out. */
static Message *exchange(Queue *queue, Message *message)
{
    BLOCKING(pthread_mutex_lock(&queue_lock));
    push(queue, message);
    Message *oldest = queue->length > BACKLOG ? pop(queue) : NULL;
    pthread_mutex_unlock(&queue_lock);
    return oldest;
}

static uint64_t work(const Worker *worker)
{
    Pointers *recent = NEW_POINTERS(RECENT);
    uint64_t sum = 0;
    for (int64_t id = worker->first; id < worker->end; id++) {
        Random random = {mix(worker->seed, (uint64_t)id)};
        Message *message = make_message(&random);
        if (below(&random, 8) == 0) {
            sum += consume(exchange(worker->queue, message));
        } else {
            sum += consume(recent->at[id % RECENT]);
            STORE(recent, at[id % RECENT], message);
        }
    }
    for (size_t slot = 0; slot < RECENT; slot++)
        sum += consume(recent->at[slot]);
    FREE(recent);
    return sum;
}

static void *run_worker(void *data)
{
    THREAD_BEGIN();
    Worker *worker = data;
    worker->sum = work(worker);
    THREAD_END();
    return NULL;
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    int count = (int)argument(argc, argv, 3, 2);
    if (count < 1 || count > MAX_THREADS) {
        fprintf(stderr, "%s: use 1 to %d threads\n", argv[0], MAX_THREADS);
        return 2;
    }
    memory_init();

    Queue *queue = NEW(Queue);
    int64_t messages = scaled(options, MESSAGES);
    Worker workers[MAX_THREADS] = {0};
    for (int i = 0; i < count; i++) {
        workers[i] = (Worker){.queue = queue,
                              .seed = options.seed,
                              .first = messages * i / count,
                              .end = messages * (i + 1) / count};
        if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i])) {
            fprintf(stderr, "%s: cannot start a thread\n", argv[0]);
            return 1;
        }
    }

    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        BLOCKING(pthread_join(workers[i].thread, NULL));
        sum += workers[i].sum;
    }
    while (queue->length)
        sum += consume(pop(queue));
    print_checksum("threads", sum);
    return 0;
}
