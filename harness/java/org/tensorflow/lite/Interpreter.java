package org.tensorflow.lite;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * For tests only: the part of LiteRT's Java API that the library calls, on the real kernels of the
 * ai-edge-litert wheel, whose libLiteRt.so the property "litert" names.
 *
 * <p>It keeps that API's conditions: a direct model buffer of native order, an input that is resized
 * to fit an array, an output array of exactly the tensor's shape, and one thread at a time.
 */
public final class Interpreter implements AutoCloseable {
  public static class Options {
    /** LiteRT's C API uses one thread unless it is told otherwise. */
    public Options setNumThreads(int numThreads) {
      if (numThreads != 1) {
        throw new UnsupportedOperationException("this bridge runs on one thread");
      }
      return this;
    }
  }

  private static final NativeLibrary LITERT = NativeLibrary.getInstance(System.getProperty("litert"));
  private static final int CPU = 1;
  private static final int FLOAT32 = 1;
  private static final int INT32 = 2;
  private static final int READ = 0;
  private static final int WRITE = 1;
  private static final int LAYOUT_INTS = 17; // the rank, 8 dimensions and 8 strides
  private static final Pointer ENVIRONMENT = make("CreateEnvironment", 0, null);

  private final AtomicBoolean busy = new AtomicBoolean();
  private final ByteBuffer content; // LiteRT reads it for as long as the model lives
  private final Pointer model;
  private final Pointer compiled;
  private int[] inputShape;
  private int[] outputShape;
  private Pointer input;
  private Pointer output;

  public Interpreter(ByteBuffer byteBuffer, Options options) {
    if (!byteBuffer.isDirect() || byteBuffer.order() != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException("the model must be in a direct buffer of native order");
    }
    content = byteBuffer;
    Pointer address = Native.getDirectBufferPointer(content);
    model = make("CreateModelFromBuffer", ENVIRONMENT, address, (long) content.capacity());
    Pointer settings = make("CreateOptions");
    call("SetOptionsHardwareAccelerators", settings, CPU);
    compiled = make("CreateCompiledModel", ENVIRONMENT, model, settings);
  }

  public void run(Object in, Object out) {
    enter();
    int[][] ids = (int[][]) in;
    float[][] scores = (float[][]) out;
    int[] shape = {ids.length, ids[0].length};
    if (!Arrays.equals(shape, inputShape)) {
      resize(shape);
    }
    if (!Arrays.equals(outputShape, new int[] {scores.length, scores[0].length})) {
      throw new IllegalArgumentException("the output's shape is " + Arrays.toString(outputShape));
    }
    Pointer memory = lock(input, WRITE);
    for (int row = 0; row < ids.length; row++) {
      memory.write(4L * row * shape[1], ids[row], 0, shape[1]);
    }
    call("UnlockTensorBuffer", input);
    call("RunCompiledModel", compiled, 0L, 1L, new Pointer[] {input}, 1L, new Pointer[] {output});
    memory = lock(output, READ);
    for (int row = 0; row < scores.length; row++) {
      memory.read(4L * row * outputShape[1], scores[row], 0, outputShape[1]);
    }
    call("UnlockTensorBuffer", output);
    busy.set(false);
  }

  @Override
  public void close() {
    enter();
    destroy("CompiledModel", compiled);
    destroy("TensorBuffer", input);
    destroy("TensorBuffer", output);
    destroy("Model", model);
  }

  private void enter() {
    if (busy.getAndSet(true)) {
      throw new AssertionError("the interpreter is closed, or in use by another thread");
    }
  }

  private void resize(int[] shape) {
    call("CompiledModelResizeInputTensorNonStrict", compiled, 0L, 0L, shape, 2L);
    int[] layout = new int[LAYOUT_INTS];
    call("GetCompiledModelOutputTensorLayouts", compiled, 0L, 1L, layout, true);
    inputShape = shape;
    outputShape = Arrays.copyOfRange(layout, 1, 3);
    destroy("TensorBuffer", input);
    destroy("TensorBuffer", output);
    input = buffer("Input", INT32, inputShape);
    output = buffer("Output", FLOAT32, outputShape);
  }

  private Pointer buffer(String side, int type, int[] shape) {
    int[] tensorType = Arrays.copyOf(new int[] {type, 2, shape[0], shape[1]}, 1 + LAYOUT_INTS);
    Pointer requirements = make("GetCompiledModel" + side + "BufferRequirements", compiled, 0L, 0L);
    return make("CreateManagedTensorBufferFromRequirements", ENVIRONMENT, tensorType, requirements);
  }

  private static Pointer lock(Pointer buffer, int mode) {
    PointerByReference memory = new PointerByReference();
    call("LockTensorBuffer", buffer, memory, mode);
    return memory.getValue();
  }

  /** Calls a function whose last argument receives its result. */
  private static Pointer make(String name, Object... arguments) {
    PointerByReference result = new PointerByReference();
    Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = result;
    call(name, all);
    return result.getValue();
  }

  private static void call(String name, Object... arguments) {
    int status = LITERT.getFunction("LiteRt" + name).invokeInt(arguments);
    if (status != 0) {
      throw new IllegalArgumentException("LiteRt" + name + " returned " + status);
    }
  }

  private static void destroy(String type, Pointer handle) {
    if (handle != null) {
      LITERT.getFunction("LiteRtDestroy" + type).invokeVoid(new Object[] {handle});
    }
  }
}
