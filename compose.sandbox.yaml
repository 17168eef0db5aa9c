# Lets bubblewrap work in the container, so that model-written code may run. In exchange, the
# container loses Docker's seccomp and AppArmor filters and its masks over /proc.
services:
  paperloop:
    security_opt: ["seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"]
