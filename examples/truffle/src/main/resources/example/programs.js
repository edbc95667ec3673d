function sieve(limit) {
  const composite = new Uint8Array(limit);
  let primes = 0;
  for (let n = 2; n < limit; n++) {
    if (composite[n]) continue;
    primes++;
    for (let multiple = n + n; multiple < limit; multiple += n) composite[multiple] = 1;
  }
  return primes;
}

function orbit(steps) {
  let body = { x: 1.5, y: 0.5, vx: 0.1, vy: 0.7 };
  for (let step = 0; step < steps; step++) {
    const pull = -0.01 / Math.pow(Math.sqrt(body.x * body.x + body.y * body.y), 3);
    const vx = body.vx + pull * body.x;
    const vy = body.vy + pull * body.y;
    body = { x: body.x + vx * 0.01, y: body.y + vy * 0.01, vx, vy };
  }
  return body.x;
}

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function parse(text) {
  return acorn.parse(text, { ecmaVersion: 2020 }).body.length;
}

function scaled(factor) {
  let total = 0;
  for (let i = 0; i < 1000; i++) total = (total + i * factor) % 1009;
  return total;
}

var generation = 0;

// Makes a new copy of `scaled`, which starts again in the interpreter.
function rescale() {
  return (0, eval)(`(${scaled}) // ${generation++}`);
}
