// Gives the function that adds those guards which take JavaScript to write, given one that reserves count * size bytes.
(reserve) => {
  // yield* calls next with no script in between, where the limit on nested calls would not count it.
  const generator = Object.getPrototypeOf(function* () {}).prototype;
  const next = generator.next;
  generator.next = function (value) {
    return next.call(this, value);
  };
  delete globalThis.Proxy; // one can stand in its own prototype chain

  const guard = (name, original) => {
    const guarded = function (source) {
      reserve(typeof source === "object" ? source?.length : source, original.BYTES_PER_ELEMENT ?? 1);
      return new.target ? Reflect.construct(original, arguments, new.target) : original(source);
    };
    Object.setPrototypeOf(guarded, original);
    Object.defineProperty(guarded, "name", { value: name });
    guarded.prototype = original.prototype;
    guarded.prototype.constructor = guarded;
    return guarded;
  };
  for (const name of [
    "ArrayBuffer", "Int8Array", "Uint8Array", "Uint8ClampedArray", "Int16Array", "Uint16Array", "Int32Array", "Uint32Array",
    "Float16Array", "Float32Array", "Float64Array", "BigInt64Array", "BigUint64Array",
  ]) {
    globalThis[name] = guard(name, globalThis[name]);
  }
};
