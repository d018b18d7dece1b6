# With a group, fails unless all of its cases pass. Without, prints how many cases pass.
passed=0
while IFS='|' read -r group title slug; do
	if [ "$(echo "$title" | LC_ALL=C sed -f slug.sed)" = "$slug" ]; then
		passed=$((passed + 1))
	elif [ "$group" = "$1" ]; then
		exit 1
	fi
done < cases.txt
echo "$passed"
