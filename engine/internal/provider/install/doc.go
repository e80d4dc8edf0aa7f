// Package install fetches provider binaries, pins them in a module's lock file, and tells
// the engine which providers a module has.
//
// An Installer takes a package from a local mirror or a registry and unpacks it into the store,
// where a directory is either whole or absent. A Catalog is what the lock file says; it hands out
// the path of a binary only after checking the package against its pin.
package install
