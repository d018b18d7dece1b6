# The classic loop. Its arguments are the agent's command.
echo 'Nothing is done yet.' >PROGRESS.md
while :; do
	"$@" <../PROMPT.md >../reply.txt || exit
	git add -A && git commit -qm 'Work on the goal'
	grep -qx '<promise>COMPLETE</promise>' ../reply.txt && exit 0
done
