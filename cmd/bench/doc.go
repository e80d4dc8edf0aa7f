// Command bench runs plangate and OpenTofu side by side on generated estates, checks that
// both plan the same changes, and prints times, ratios and peak memory.
//
// It is run by make bench, which installs OpenTofu and the providers. Memory is read from /proc,
// so it shows only on Linux.
package main
