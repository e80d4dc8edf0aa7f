// Command bench runs plangate and OpenTofu side by side on generated estates, checks that
// both plan the same changes, and prints times, ratios and peak memory. plangate runs each estate twice:
// written in CUE, and on the very files that OpenTofu runs.
//
// It is run by make bench, which installs OpenTofu and the providers. Memory is read from /proc,
// so it shows only on Linux.
package main
