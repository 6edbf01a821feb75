"""JavaScript and TypeScript imports of files and exports that are not there."""
