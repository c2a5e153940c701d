"""The compiled half of fastgp. Arrays go in and arrays are filled; nothing here checks input."""
