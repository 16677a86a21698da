// Rounds of curves, their crossings, and trees of structures. Nothing is drawn, so TeX is not needed.

int rounds = 1;
usersetting();

int seed = 1;
int random(int limit) {
  seed = seed * 16807 % 2147483647;
  return seed % limit;
}

int checksum = 0;
void note(int number) { checksum = (checksum * 31 + number) % 1000000007; }

path curve() {
  guide g;
  for (int i = 0; i < 12; ++i) g = g .. (10 * i + random(8), random(100));
  return g;
}

pair[] snowflake(pair a, pair b, int depth) {
  if (depth == 0) return new pair[] {a};
  pair c = interp(a, b, 1 / 3), e = interp(a, b, 2 / 3), d = rotate(60, c) * e;
  return concat(snowflake(a, c, depth - 1), snowflake(c, d, depth - 1),
                snowflake(d, e, depth - 1), snowflake(e, b, depth - 1));
}

struct Node {
  string key;
  Node left, right;
}

Node insert(Node node, string key) {
  Node copy = new Node;
  copy.key = node == null ? key : node.key;
  if (node == null) return copy;
  copy.left = key < node.key ? insert(node.left, key) : node.left;
  copy.right = key < node.key ? node.right : insert(node.right, key);
  return copy;
}

void visit(Node node, int depth) {
  if (node == null) return;
  visit(node.left, depth + 1);
  note(depth * (int) node.key);
  visit(node.right, depth + 1);
}

for (int i = 0; i < 8 * rounds; ++i) {
  path a = curve(), b = curve();
  for (pair crossing : intersectionpoints(a, b)) note(round(abs(crossing)));
  note(round(arclength(a)));
  for (pair corner : snowflake((0, 0), (1000 + random(1000), 0), 5)) note(round(abs(corner)));
  Node tree = null;
  for (int j = 0; j < 400; ++j) tree = insert(tree, string(random(100000)));
  visit(tree, 1);
}
write("asymptote " + string(checksum));
