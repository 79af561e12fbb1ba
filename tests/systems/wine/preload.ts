// Wine 8 lacks the MAXDWORD/MAXDWORD/constant read mode: it multiplies, so a read would end only
// with a full buffer. It ends a read at the first byte under MAXDWORD/0/0, so that is passed instead.
const { dlopen } = Deno;
Deno.dlopen = (name, table) => {
  const library = dlopen(name, table);
  const real = library.symbols;
  if (!real.SetCommTimeouts) return library;
  const SetCommTimeouts = (handle) =>
    real.SetCommTimeouts(handle, Uint32Array.of(0xffffffff, 0, 0, 0, 0));
  return { symbols: { ...real, SetCommTimeouts } };
};
