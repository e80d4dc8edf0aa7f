// Command bench runs plangate and OpenTofu side by side on generated estates, checks that
// both plan the same changes, and prints times, ratios and peak memory. plangate runs an estate
// written in CUE, and on the very files that OpenTofu runs.
//
// The flags make an agenda of figures. Each estate on it gets one trial, which measures those figures and no others.
// With -rows the run ends in a table of the targets, and whether each is met.
//
// It is run by make bench, which installs OpenTofu, moto and the providers. Memory is read from /proc,
// so it shows only on Linux.
package main
