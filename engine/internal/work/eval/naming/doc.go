// Package naming finds what the world knows an object by: its file, or its id.
// Two resources whose objects share a name would overwrite, take over or delete each other's.
package naming
