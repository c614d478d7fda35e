// Gives the function that bounds the built-in functions which can call themselves with no script in between.
// The limit on nested calls would not count those, and an overflow of Go's stack ends the process.
(maxDepth) => {
  const wrap = (owner, name, limit = (args) => args) => {
    const builtIn = owner[name];
    owner[name] = function (...args) {
      return builtIn.apply(this, limit(args));
    };
  };
  wrap(Object.getPrototypeOf(function* () {}).prototype, "next"); // by yield*
  wrap(Error.prototype, "toString"); // for an error that is its own message
  wrap(Object.prototype, "toLocaleString");
  wrap(Array.prototype, "flat", ([depth = 1]) => [Math.min(depth, maxDepth)]); // for an array that holds itself
  delete globalThis.Proxy; // one can stand in its own prototype chain
};
