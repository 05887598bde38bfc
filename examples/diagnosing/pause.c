/* A game that stutters: its world is large, and each frame replaces a part of it. Every full
 * collection marks the whole world in one pause, unless a budget is set. */
#include <stdio.h>
#include <winnow/winnow.h>

enum { REGIONS = 256, REGION_DEPTH = 12, FRAMES = 600, PARTICLES = 4000 };

struct cell {
    struct cell *left, *right;
};
WN_DEFINE_TYPE(cell_type, struct cell, WN_MOVABLE, left, right);

struct particle {
    double x, y, z;
};
WN_DEFINE_TYPE(particle_type, struct particle, WN_MOVABLE);

static struct cell *build_region(int depth)
{
    struct cell *cell = wn_new(&cell_type);
    if (depth > 0) {
        WN_STORE(cell->left, build_region(depth - 1));
        WN_STORE(cell->right, build_region(depth - 1));
    }
    return cell;
}

static long count_cells(const struct cell *cell)
{
    return cell ? 1 + count_cells(cell->left) + count_cells(cell->right) : 0;
}

int main(void)
{
    void **world = wn_new_refs(REGIONS);
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < 3; i++)
            WN_STORE(world[(3 * frame + i) % REGIONS], build_region(REGION_DEPTH));
        for (int i = 0; i < PARTICLES; i++)
            ((struct particle *)wn_new(&particle_type))->x = frame;
    }
    long cells = 0;
    for (int i = 0; i < REGIONS; i++)
        cells += count_cells(world[i]);
    printf("%d frames, %ld cells\n", FRAMES, cells);
    return 0;
}
