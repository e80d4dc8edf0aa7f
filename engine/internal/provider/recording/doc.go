// Package recording stores a provider's answers on disk and finds them again.
//
// A recording is a directory named after the provider's type. It holds provider.json (the format, the
// source and the version), schema.json, and one file of answers for each distinct request. Such a file
// is named by the method and a digest of the request; nothing else of a request is written.
package recording
