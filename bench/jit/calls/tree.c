// Builds a search tree, and walks it by recursion.
struct node { struct node *left, *right; long key; };

static struct node *leaf(struct node **free, long key) {
    struct node *node = (*free)++;
    node->left = node->right = 0;
    node->key = key;
    return node;
}

static struct node *insert(struct node *node, struct node **free, long key) {
    if (!node)
        return leaf(free, key);
    if (key < node->key)
        node->left = insert(node->left, free, key);
    else
        node->right = insert(node->right, free, key);
    return node;
}

static long weigh(const struct node *node, long depth) {
    return node ? node->key * depth + weigh(node->left, depth + 1) + weigh(node->right, depth + 1) : 0;
}

long run(void *memory) {
    struct node *free = memory, *root = 0;
    long total = 0;
    for (unsigned i = 0; i < 4000; i++)
        root = insert(root, &free, i * 2654435761u >> 12);
    for (int round = 0; round < 1500; round++)
        total += weigh(root, round);
    return total;
}
