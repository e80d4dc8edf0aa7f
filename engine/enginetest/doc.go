// Package enginetest gives tests the real programs that they run against: providers, OpenTofu,
// PostgreSQL, Vault, an emulator of AWS and plangate itself. `make test` installs them and names their directory in
// PLANGATE_TEST_TOOLS. A test that needs a missing one is skipped, or fails under PLANGATE_TEST_STRICT=1.
package enginetest
