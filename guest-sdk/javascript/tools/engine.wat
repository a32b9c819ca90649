;; What src/engine.ts asks of QuickJS, which componentize-qjs links in but does not expose.
;; patch.js adds these functions to the engine's module, and resolves the `$JS_` names.
;;
;; A JSValue is an i64: a tag in the high half (0 integer, 1 boolean, 3 undefined, 6 exception, -1 object),
;; and a pointer or an integer in the low. The offsets are those of the one build that patch.js accepts:
;;   JSContext  8 rt, 256 global_obj, 264 global_var_obj, 280 random_state, 308 eval_internal
;;   JSRuntime  636 stack_limit, 640 current_exception, 676 host_promise_rejection_tracker,
;;              680 its opaque, 684 job_list, 696 module_normalize_func, 704 module_loader_func
;;   JSObject   8 flags, of which 0x40 is is_uncatchable_error

;; Takes the place of `performance.now`. The arguments are an operation and three operands.
(func $transom_native (param $ctx i32) (param $this i64) (param $argc i32) (param $argv i32) (result i64)
  (local $rt i32) (local $a i64) (local $b i64)
  (local.set $rt (i32.load offset=8 (local.get $ctx)))
  (local.set $a (i64.load offset=8 (local.get $argv)))
  (local.set $b (i64.load offset=16 (local.get $argv)))
  (block $done
    (block $drop_jobs (block $make_uncatchable (block $lexicals (block $run_jobs (block $evaluate (block $prepare
      (br_table $prepare $evaluate $run_jobs $lexicals $make_uncatchable $drop_jobs $done (i32.load (local.get $argv))))
      (call $transom_prepare (local.get $ctx) (local.get $rt) (local.get $a) (local.get $b))
      (br $done))
      (return (call $transom_catchable (local.get $rt)
        (call $transom_evaluate (local.get $ctx) (local.get $a) (local.get $b) (i32.load offset=24 (local.get $argv))))))
      (return (call $transom_catchable (local.get $rt) (call $transom_run_jobs (local.get $rt)))))
      (return (call $transom_retain (i64.load offset=264 (local.get $ctx)))))
      (i32.store8 offset=8 (i32.wrap_i64 (local.get $a))
        (i32.or (i32.load8_u offset=8 (i32.wrap_i64 (local.get $a))) (i32.const 0x40)))
      (br $done))
    ;; The entries are not freed: that costs a little memory, in a repl whose script failed.
    (i32.store offset=684 (local.get $rt) (i32.add (local.get $rt) (i32.const 684)))
    (i32.store offset=688 (local.get $rt) (i32.add (local.get $rt) (i32.const 684))))
  (i64.const 0x300000000))

(func $transom_prepare (param $ctx i32) (param $rt i32) (param $on_rejection i64) (param $seed i64)
  ;; The stack grows down to address 0. The margin is for the bindings, which check no limit.
  (i32.store offset=636 (local.get $rt) (i32.const 0x10000))
  (i64.store offset=280 (local.get $ctx) (i64.or (local.get $seed) (i64.const 1)))
  ;; The module loader traps once the snapshot is taken, and $transom_on_rejection has its slot.
  (if (i32.load offset=704 (local.get $rt))
    (then
      (i32.store offset=676 (local.get $rt) (i32.load offset=704 (local.get $rt)))
      (i32.store offset=680 (local.get $rt) (i32.wrap_i64 (call $transom_retain (local.get $on_rejection))))
      (i32.store offset=696 (local.get $rt) (i32.const 0))
      (i32.store offset=704 (local.get $rt) (i32.const 0)))))

(func $transom_evaluate (param $ctx i32) (param $source i64) (param $name i64) (param $flags i32) (result i64)
  (local $frame i32) (local $text i32) (local $file i32) (local $result i64)
  (global.set $env.__stack_pointer (local.tee $frame (i32.sub (global.get $env.__stack_pointer) (i32.const 16))))
  (local.set $file (call $JS_ToCStringLen2 (local.get $ctx) (local.get $frame) (local.get $name) (i32.const 0)))
  (local.set $text (call $JS_ToCStringLen2 (local.get $ctx) (local.get $frame) (local.get $source) (i32.const 0)))
  (local.set $result (i64.const 0x600000000))
  (if (i32.and (i32.ne (local.get $file) (i32.const 0)) (i32.ne (local.get $text) (i32.const 0)))
    (then
      (local.set $result
        (call_indirect (param i32 i64 i32 i32 i32 i32 i32 i32) (result i64)
          (local.get $ctx) (i64.load offset=256 (local.get $ctx))
          (local.get $text) (i32.load (local.get $frame)) (local.get $file) (i32.const 1)
          (local.get $flags) (i32.const -1) (i32.load offset=308 (local.get $ctx))))
      (call $transom_free_c_string (local.get $ctx) (local.get $text))
      (call $transom_free_c_string (local.get $ctx) (local.get $file))))
  (global.set $env.__stack_pointer (i32.add (local.get $frame) (i32.const 16)))
  (local.get $result))

;; Until none is left, or one throws.
(func $transom_run_jobs (param $rt i32) (result i64)
  (local $frame i32) (local $status i32)
  (global.set $env.__stack_pointer (local.tee $frame (i32.sub (global.get $env.__stack_pointer) (i32.const 16))))
  (loop $next
    (br_if $next (i32.gt_s (local.tee $status (call $JS_ExecutePendingJob (local.get $rt) (local.get $frame))) (i32.const 0))))
  (global.set $env.__stack_pointer (i32.add (local.get $frame) (i32.const 16)))
  (select (i64.const 0x600000000) (i64.const 0x300000000) (local.get $status)))

(func $transom_on_rejection (param $ctx i32) (param $promise i64) (param $reason i64) (param $is_handled i32) (param $callback i32)
  (local $argv i32)
  (global.set $env.__stack_pointer (local.tee $argv (i32.sub (global.get $env.__stack_pointer) (i32.const 32))))
  (i64.store (local.get $argv) (local.get $promise))
  (i64.store offset=8 (local.get $argv) (local.get $reason))
  (i64.store offset=16 (local.get $argv) (i64.or (i64.const 0x100000000) (i64.extend_i32_u (local.get $is_handled))))
  ;; The callback may use the stack's margin, or a rejection at the limit would be lost.
  (i32.store offset=636 (i32.load offset=8 (local.get $ctx)) (i32.const 0x8000))
  (call $JS_FreeValue (local.get $ctx)
    (call $JS_CallInternal (local.get $ctx)
      (i64.or (i64.const 0xffffffff00000000) (i64.extend_i32_u (local.get $callback)))
      (i64.const 0x300000000) (i64.const 0x300000000) (i32.const 3) (local.get $argv)
      (i32.const 2))) ;; JS_CALL_FLAG_COPY_ARGV
  (i32.store offset=636 (i32.load offset=8 (local.get $ctx)) (i32.const 0x10000))
  (global.set $env.__stack_pointer (i32.add (local.get $argv) (i32.const 32))))

;; Lets our own caller catch what the script could not.
(func $transom_catchable (param $rt i32) (param $result i64) (result i64)
  (local $error i32)
  (if (i32.and (i64.eq (local.get $result) (i64.const 0x600000000))
               (i32.eq (i32.load offset=644 (local.get $rt)) (i32.const -1)))
    (then
      (local.set $error (i32.load offset=640 (local.get $rt)))
      (i32.store8 offset=8 (local.get $error) (i32.and (i32.load8_u offset=8 (local.get $error)) (i32.const 0xbf)))))
  (local.get $result))

;; An object's count of references lies just before it.
(func $transom_retain (param $object i64) (result i64)
  (local $count i32)
  (local.set $count (i32.sub (i32.wrap_i64 (local.get $object)) (i32.const 4)))
  (i32.store (local.get $count) (i32.add (i32.load (local.get $count)) (i32.const 1)))
  (local.get $object))

;; A C string is the payload of a string value, whose tag is -7.
(func $transom_free_c_string (param $ctx i32) (param $text i32)
  (call $JS_FreeValue (local.get $ctx)
    (i64.or (i64.const 0xfffffff900000000) (i64.extend_i32_u (i32.sub (local.get $text) (i32.const 16))))))
