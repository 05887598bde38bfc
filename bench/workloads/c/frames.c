/* A game loop over about 200 MiB of entities and their components. Each frame
 * updates a slice of the world, builds and drops a draw list and an event list,
 * and replaces some entities. Frames run back to back, with no idle time. */
#include <time.h>

#include "workload.h"

enum {
    ENTITIES = 700000,
    INVENTORY_SLOTS = 4,
    LAYERS = 64,
    UPDATES_PER_FRAME = 6000,
    RESPAWNS_PER_FRAME = 150,
    FRAMES = 1200,
};

typedef struct {
    OBJECT_HEADER
    int64_t x, y, z;
} Vector;
NO_POINTER_FIELDS(Vector);

typedef struct {
    OBJECT_HEADER
    Vector *position, *velocity;
} Body;
POINTER_FIELDS(Body, position, velocity);

typedef struct {
    OBJECT_HEADER
    Bytes *label;
    int64_t power;
} Item;
POINTER_FIELDS(Item, label);

typedef struct {
    OBJECT_HEADER
    Body *body;
    Pointers *inventory; /* of Item; a slot may be empty */
    Bytes *name;
    int64_t health;
} Entity;
POINTER_FIELDS(Entity, body, inventory, name);

typedef struct Sprite {
    OBJECT_HEADER
    struct Sprite *next;
    Entity *entity;
    Vector *place;
} Sprite;
POINTER_FIELDS(Sprite, next, entity, place);

typedef struct Event {
    OBJECT_HEADER
    struct Event *next;
    Entity *target;
    Bytes *message;
} Event;
POINTER_FIELDS(Event, next, target, message);

static Vector *make_vector(int64_t x, int64_t y, int64_t z)
{
    Vector *vector = NEW(Vector);
    vector->x = x;
    vector->y = y;
    vector->z = z;
    return vector;
}

static Vector *random_vector(Random *random, uint32_t limit)
{
    int64_t x = below(random, limit);
    int64_t y = below(random, limit);
    return make_vector(x, y, below(random, limit));
}

static Vector *add(const Vector *a, const Vector *b)
{
    return make_vector(a->x + b->x, a->y + b->y, a->z + b->z);
}

static Item *make_item(Random *random)
{
    Item *item = NEW(Item);
    item->power = below(random, 100);
    STORE(item, label, filled_bytes(8 + below(random, 24), 'i'));
    return item;
}

static void free_item(Item *item)
{
    if (item) {
        FREE(item->label);
        FREE(item);
    }
}

static Entity *spawn(Random *random)
{
    Body *body = NEW(Body);
    STORE(body, position, random_vector(random, 1 << 20));
    STORE(body, velocity, random_vector(random, 16));
    Pointers *inventory = NEW_POINTERS(INVENTORY_SLOTS);
    for (uint32_t slot = below(random, INVENTORY_SLOTS + 1); slot; slot--)
        STORE(inventory, at[slot - 1], make_item(random));
    Entity *entity = NEW(Entity);
    entity->health = 1000;
    STORE(entity, body, body);
    STORE(entity, inventory, inventory);
    STORE(entity, name, filled_bytes(8 + below(random, 32), 'e'));
    return entity;
}

static void free_entity(Entity *entity)
{
    for (size_t slot = 0; slot < INVENTORY_SLOTS; slot++)
        free_item(entity->inventory->at[slot]);
    FREE(entity->inventory);
    FREE(entity->body->position);
    FREE(entity->body->velocity);
    FREE(entity->body);
    FREE(entity->name);
    FREE(entity);
}

/* Moves an entity and queues a sprite one step ahead of it. */
static void update(Entity *entity, Pointers *layers)
{
    Vector *position = entity->body->position;
    const Vector *velocity = entity->body->velocity;
    position->x += velocity->x;
    position->y += velocity->y;
    position->z += velocity->z;

    size_t layer = (size_t)position->z % LAYERS;
    Sprite *sprite = NEW(Sprite);
    STORE(sprite, entity, entity);
    STORE(sprite, place, add(position, velocity));
    STORE(sprite, next, layers->at[layer]);
    STORE(layers, at[layer], sprite);
}

static Event *post(Event *events, Entity *target, Random *random)
{
    Event *event = NEW(Event);
    STORE(event, next, events);
    STORE(event, target, target);
    STORE(event, message, filled_bytes(16 + below(random, 112), 'm'));
    return event;
}

/* Every event hurts its target; a few also give it a new course or item. */
static uint64_t dispatch(Event *events, Random *random)
{
    uint64_t result = 0;
    for (Event *event = events, *next; event; event = next) {
        Entity *target = event->target;
        target->health--;
        result += sample_bytes(event->message);
        uint32_t outcome = below(random, 16);
        if (outcome == 0) {
            Vector *stale = target->body->velocity;
            STORE(target->body, velocity, random_vector(random, 16));
            FREE(stale);
        } else if (outcome == 1 && target->inventory->at[0]) {
            Item *stale = target->inventory->at[0];
            STORE(target->inventory, at[0], make_item(random));
            if (EXPLICIT_FREE)
                free_item(stale);
        }
        next = event->next;
        FREE(event->message);
        FREE(event);
    }
    return result;
}

static uint64_t render(Pointers *layers)
{
    uint64_t result = 0;
    for (size_t layer = 0; layer < LAYERS; layer++)
        for (Sprite *sprite = layers->at[layer], *next; sprite; sprite = next) {
            result = mix(result,
                         (uint64_t)(sprite->place->x + sprite->place->y + sprite->entity->health));
            next = sprite->next;
            FREE(sprite->place);
            FREE(sprite);
        }
    FREE(layers);
    return result;
}

static uint64_t run_frame(Pointers *world, int64_t frame, Random *random)
{
    Pointers *layers = NEW_POINTERS(LAYERS);
    Event *events = NULL;
    for (int64_t i = 0; i < UPDATES_PER_FRAME; i++) {
        Entity *entity = world->at[(frame * UPDATES_PER_FRAME + i) % ENTITIES];
        update(entity, layers);
        if (below(random, 2) == 0)
            events = post(events, entity, random);
    }
    uint64_t result = dispatch(events, random);
    result = mix(result, render(layers));

    for (int i = 0; i < RESPAWNS_PER_FRAME; i++) {
        uint32_t slot = below(random, ENTITIES);
        if (EXPLICIT_FREE)
            free_entity(world->at[slot]);
        STORE(world, at[slot], spawn(random));
    }
    return result;
}

static uint64_t digest_entity(const Entity *entity)
{
    uint64_t result = sample_bytes(entity->name) + (uint64_t)entity->health +
                      (uint64_t)entity->body->position->x + (uint64_t)entity->body->velocity->y;
    for (size_t slot = 0; slot < INVENTORY_SLOTS; slot++) {
        const Item *item = entity->inventory->at[slot];
        if (item)
            result += (uint64_t)item->power + sample_bytes(item->label);
    }
    return result;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int compare_times(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    Random random = {options.seed};
    memory_init();

    Pointers *world = NEW_POINTERS(ENTITIES);
    for (size_t slot = 0; slot < ENTITIES; slot++)
        STORE(world, at[slot], spawn(&random));

    int64_t frames = scaled(options, FRAMES);
    double *times = memory_checked(calloc((size_t)frames, sizeof *times));
    uint64_t sum = 0;
    for (int64_t frame = 0; frame < frames; frame++) {
        double start = now_ms();
        sum = mix(sum, run_frame(world, frame, &random));
        FRAME_END();
        times[frame] = now_ms() - start;
    }

    for (size_t slot = 0; slot < ENTITIES; slot++)
        sum = mix(sum, digest_entity(world->at[slot]));
    print_checksum("frames", sum);

    qsort(times, (size_t)frames, sizeof *times, compare_times);
    fprintf(stderr, "frames p50=%.2f p99=%.2f max=%.2f\n", times[frames / 2],
            times[frames * 99 / 100], times[frames - 1]);
    free(times);
    return 0;
}
