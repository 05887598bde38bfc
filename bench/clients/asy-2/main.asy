// A cloth of point masses and springs. The mesh stays alive while each step
// gives every knot a new trail and writes a line about some of them.
struct Knot {
  string name;
  pair at, speed;
  pair[] trail;
  Knot[] neighbours;
  string[] notes;
}

int side = 150, steps = 14;
Knot[][] mesh = new Knot[side][side];
for (int i = 0; i < side; ++i)
  for (int j = 0; j < side; ++j) {
    Knot knot = new Knot;
    knot.name = "knot " + string(i) + "/" + string(j);
    knot.at = (i + (i * j % 7) / 8, j + ((i + 3 * j) % 5) / 8);
    mesh[i][j] = knot;
  }

void tie(Knot a, Knot b) {
  a.neighbours.push(b);
  b.neighbours.push(a);
}
for (int i = 0; i < side; ++i)
  for (int j = 0; j < side; ++j) {
    if (i > 0) tie(mesh[i][j], mesh[i - 1][j]);
    if (j > 0) tie(mesh[i][j], mesh[i][j - 1]);
  }

for (int step = 0; step < steps; ++step)
  for (Knot[] row : mesh)
    for (Knot knot : row) {
      pair[] pulls = sequence(new pair(int k) { return knot.neighbours[k].at - knot.at; },
                              knot.neighbours.length);
      knot.speed = knot.speed / 2 + sum(pulls) / 16;
      knot.at += knot.speed;
      knot.trail = concat(new pair[] {knot.at}, knot.trail[0:min(5, knot.trail.length)]);
      if (abs2(knot.speed) > 0.0004)
        knot.notes.push(knot.name + " moved in step " + string(step));
    }

string[] report;
real travelled;
for (Knot[] row : mesh)
  for (Knot knot : row) {
    report.append(knot.notes);
    travelled += abs(knot.trail[0] - knot.trail[5]);
  }
report = sort(report);
write("notes: ", report.length);
write("middle: " + report[quotient(report.length, 2)]);
write("travelled: ", round(travelled));
