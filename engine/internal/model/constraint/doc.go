// Package constraint reads version constraints, such as "~> 3.6", with the meaning that OpenTofu gives a provider's.
package constraint
