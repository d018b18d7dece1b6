status=0
expect() {
	got=$(sh slug.sh "$1")
	[ "$got" = "$2" ] || { echo "slug of '$1' is '$got', want '$2'"; status=1; }
}
expect "two words" two-words
expect "Mixed Case" mixed-case
expect "Hello, World!" hello-world
exit $status
