// Gives the function that adds those guards which take JavaScript to write, given one that reserves count * size bytes.
(reserve) => {
  // yield* calls next with no script in between, where the limit on nested calls would not count it.
  const generator = Object.getPrototypeOf(function* () {}).prototype;
  const next = generator.next;
  generator.next = function (value) {
    return next.call(this, value);
  };
  // With bind, any built-in function can be given the object whose method it is, as in o.valueOf = Math.abs.bind(null, o).
  const { bind } = Function.prototype;
  const { apply, construct } = Reflect;
  Function.prototype.bind = function (...given) {
    const target = this;
    apply(bind, target, []); // it refuses what is no function
    const counted = function () {
      "use strict";
      return new.target ? construct(target, arguments, new.target === counted ? target : new.target) : apply(target, this, arguments);
    };
    Object.defineProperties(counted, { name: { value: target.name }, length: { value: target.length } });
    counted.prototype = target.prototype;
    return apply(bind, counted, given);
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
