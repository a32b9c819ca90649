// This is the child process that compiles a guest. It does the work and exits.

import { native } from "./native";

native.serveAsCompiler();
