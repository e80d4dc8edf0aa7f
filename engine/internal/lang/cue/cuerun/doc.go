// Package cuerun evaluates closed terms with CUE. It runs in the worker process.
package cuerun
