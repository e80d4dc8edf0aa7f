// Package schema describes a provider's types, whichever protocol version it speaks.
package schema
