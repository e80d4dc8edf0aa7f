// Package report defines a plan as callers and policies see it: plain JSON, free of secrets.
package report
