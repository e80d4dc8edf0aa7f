// Package audit tells the gate what proposed files and tags can do to an OpenTofu root, under any values of its
// variables. It follows names from declaration to declaration, and evaluates nothing.
//
// A module is one set of declarations however often it is called, and a block reads all that it mentions.
// So a path that the audit finds may not exist, but one that it does not find cannot.
package audit
