// Gives the function that makes a value of the digits of an integer that a number cannot hold.
//
// A plain BigInt would throw in `nanoseconds / 1e6` and in JSON.stringify, which scripts that were
// written for rounded numbers rely on. So this is a number in arithmetic, and exact as text and in JSON.
// Probes make comparison and subtraction exact too.
(() => {
  const exact = BigInt;

  class LargeInteger extends Number {
    #digits;
    constructor(digits) {
      super(digits);
      this.#digits = digits;
    }
    toString(radix) {
      return exact(this.#digits).toString(radix);
    }
    toJSON() {
      return JSON.rawJSON(this.#digits);
    }
    // With a BigInt for +, joining it to a text is exact, and adding a number throws instead of rounding.
    [Symbol.toPrimitive](hint) {
      return hint === "number" ? Number(this.#digits) : exact(this.#digits);
    }
  }

  const convert = (value) => exact(value instanceof LargeInteger ? value.toString() : value);
  globalThis.BigInt = Object.assign(convert, { prototype: exact.prototype, asIntN: exact.asIntN, asUintN: exact.asUintN });

  // One object for each integer, so that ===, Set and Map go by its value.
  const made = new Map();
  return (digits) => {
    if (!made.has(digits)) made.set(digits, new LargeInteger(digits));
    return made.get(digits);
  };
})();
