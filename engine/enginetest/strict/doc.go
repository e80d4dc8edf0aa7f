// Command strict runs go test with its arguments, and also fails if any test is skipped.
package main
