// Package serve runs a provider that is written on cty values, over terraform-plugin-go's protocol 6.
// The built-in provider and the test provider are built on it.
package serve
