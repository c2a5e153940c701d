"""Programs: their bytecode, their text, and the primitives that they are made of."""
