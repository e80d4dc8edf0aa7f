// Package modules installs the modules that an OpenTofu root calls, from registries, git and HTTP archives.
//
// It puts them where OpenTofu does and keeps OpenTofu's list of them, so either program uses what the other has
// installed. Only init uses this package: nothing else reaches the network.
package modules
