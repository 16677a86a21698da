#include "forest.h"

#include "worker.h"

enum { TREES = 512, HEIGHT = 3, BRANCHES = 3, LABEL_BYTES = 48 };

struct link {
    struct node *node;
    uint64_t tag;
};

struct node {
    uint64_t tag;
    struct node *parent;
    struct link branch[BRANCHES]; /* empty in a leaf */
    const uint64_t *label;        /* points into the middle of a block that is never freed */
    uint64_t label_value;
    size_t filling_bytes;
    unsigned char filling[];
};

/* A root's tag is its place. While a tree is out, its place is empty. */
static struct node *_Atomic *forest;
static _Atomic size_t leaked;

/* NOLINTBEGIN(misc-no-recursion): trees are only HEIGHT deep. */

/* One node in a few hundred is a large block. */
static size_t choose_filling(uint64_t *random)
{
    return random_below(random, random_below(random, 400) ? 256 : 96 * KIB);
}

static struct node *grow(struct node *parent, uint64_t tag, int height, uint64_t *random)
{
    size_t filling_bytes = choose_filling(random);
    struct node *node = malloc(sizeof *node + filling_bytes);
    CHECK(node);
    *node = (struct node){.tag = tag, .parent = parent, .filling_bytes = filling_bytes};
    memset(node->filling, (uint8_t)tag, filling_bytes);

    if (parent && random_below(random, 4)) {
        node->label = parent->label;
        node->label_value = parent->label_value;
    } else {
        uint64_t *label = malloc(LABEL_BYTES);
        CHECK(label);
        label += random_below(random, LABEL_BYTES / sizeof *label);
        node->label_value = *label = next_random(random);
        node->label = label;
    }
    for (struct link *link = node->branch; height && link < node->branch + BRANCHES; link++) {
        link->tag = next_random(random);
        link->node = grow(node, link->tag, height - 1, random);
    }
    return node;
}

/* Returns the bytes in its nodes. */
static size_t verify(struct link link, const struct node *parent, int height)
{
    const struct node *node = link.node;
    CHECK(node->tag == link.tag && node->parent == parent);
    CHECK(*node->label == node->label_value);
    CHECK(is_filled(node->filling, (uint8_t)link.tag, node->filling_bytes));
    size_t bytes = sizeof *node + node->filling_bytes;
    for (int i = 0; height && i < BRANCHES; i++)
        bytes += verify(node->branch[i], node, height - 1);
    return bytes;
}

static void fell(struct node *node)
{
    if (!node)
        return;
    for (int i = 0; i < BRANCHES; i++)
        fell(node->branch[i].node);
    free(node);
}

/* NOLINTEND(misc-no-recursion) */

/* Its node is NULL if another thread has that tree. */
static struct link take(size_t place)
{
    struct link root = {atomic_exchange(&forest[place], NULL), place};
    if (root.node)
        verify(root, NULL, HEIGHT);
    return root;
}

static void put_back(struct link root)
{
    if (root.node)
        CHECK(atomic_exchange(&forest[root.tag], root.node) == NULL);
}

/* A random link to a node of the given height, which is below the root's. */
static struct link *choose_link(struct node *root, int height, uint64_t *random)
{
    struct link *link = &root->branch[random_below(random, BRANCHES)];
    for (int above = HEIGHT - 1; above > height; above--)
        link = &link->node->branch[random_below(random, BRANCHES)];
    return link;
}

static void resize(struct link *link, uint64_t *random)
{
    size_t old_bytes = link->node->filling_bytes, new_bytes = choose_filling(random);
    struct node *node = realloc(link->node, sizeof *node + new_bytes);
    CHECK(node);
    if (new_bytes > old_bytes)
        memset(node->filling + old_bytes, (uint8_t)link->tag, new_bytes - old_bytes);
    node->filling_bytes = new_bytes;
    link->node = node;
    for (int i = 0; i < BRANCHES && node->branch[i].node; i++)
        node->branch[i].node->parent = node;
}

/* The old branch is checked last, when only this thread's stack or registers have held it. */
static void replace(struct link *link, int height, uint64_t *random)
{
    const struct link old = *link;
    struct node *parent = old.node->parent;
    link->tag = next_random(random);
    link->node = grow(parent, link->tag, height, random);
    size_t bytes = verify(old, parent, height);
    if (random_below(random, 4))
        leaked += bytes;
    else
        fell(old.node);
}

void forest_plant(uint64_t *random)
{
    forest = calloc(TREES, sizeof *forest);
    CHECK(forest);
    for (size_t place = 0; place < TREES; place++)
        forest[place] = grow(NULL, place, HEIGHT, random);
}

/* The race that the barrier exists for: either branch may go from a grey node to a black one. */
void forest_shuffle(uint64_t *random)
{
    struct link one = take(random_below(random, TREES)), other = take(random_below(random, TREES));
    if (one.node && other.node) {
        int height = (int)random_below(random, HEIGHT);
        struct link *here = choose_link(one.node, height, random), from_here = *here;
        struct link *there = choose_link(other.node, height, random);
        struct node *parent_here = from_here.node->parent;
        from_here.node->parent = there->node->parent;
        there->node->parent = parent_here;
        *here = *there;
        *there = from_here;
    }
    put_back(one);
    put_back(other);
}

void forest_mutate(uint64_t *random)
{
    size_t choice = random_below(random, 8);
    if (choice < 2) {
        forest_shuffle(random);
        return;
    }
    struct link root = take(random_below(random, TREES));
    if (!root.node)
        return;
    int height = (int)random_below(random, HEIGHT);
    struct link *link = choose_link(root.node, height, random);
    if (choice == 2)
        resize(link, random);
    else
        replace(link, height, random);
    put_back(root);
}

void forest_verify(void)
{
    for (size_t place = 0; place < TREES; place++)
        put_back(take(place));
}

size_t forest_leaked(void)
{
    return leaked;
}
