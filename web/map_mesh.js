/** A map on a surface, which turns. It is drawn pixel by pixel, so it needs no graphics card. */
import { Frame, beginPlot } from "./canvas.js";
import { smoothRaster, toLevel } from "./map_data.js";
import {
  drawMarker,
  drawScale,
  listMarkers,
  palette,
  rasterIndex,
  shadeIndex,
  xRunsLeft,
} from "./map_plot.js";

/**
 * @typedef {object} Mesh
 * @property {boolean} is_cloud it has points, and no faces
 * @property {number} seen so many faces were mapped, and they come first
 * @property {number[]} origin
 * @property {number} step
 * @property {number} spacing of a cloud's points, in metres
 * @property {number} array_z
 * @property {string} corners in base 64: x, y and z as 16-bit counts of steps from the origin
 */

const UNSEEN_GREY = [200, 203, 208];
const DARKEST = 0.55;
const RADIANS_PER_PIXEL = 0.01;
const LEAST_DOT_PIXELS = 2;

/** The depth of each pixel, and its face's number and brightness. */
class DepthBuffer {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.depth = new Float32Array(width * height).fill(Infinity);
    this.face = new Int32Array(width * height).fill(-1);
    this.light = new Float32Array(width * height);
  }

  /**
   * @param {ArrayLike<number>} corners x, y and depth of each, in pixels
   * @param {number} face
   */
  fill(corners, face) {
    const [x0, y0, z0] = [corners[0], corners[1], corners[2]];
    const [ux, uy, uz] = [corners[3] - x0, corners[4] - y0, corners[5] - z0];
    const [vx, vy, vz] = [corners[6] - x0, corners[7] - y0, corners[8] - z0];
    const area = ux * vy - uy * vx;
    const facing = Math.abs(area) / Math.hypot(uy * vz - uz * vy, uz * vx - ux * vz, area);
    const left = Math.max(Math.ceil(x0 + Math.min(ux, vx, 0)), 0);
    const right = Math.min(x0 + Math.max(ux, vx, 0), this.width - 1);
    const bottom = Math.min(y0 + Math.max(uy, vy, 0), this.height - 1);
    for (let y = Math.max(Math.ceil(y0 + Math.min(uy, vy, 0)), 0); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const s = ((x - x0) * vy - (y - y0) * vx) / area;
        const t = ((y - y0) * ux - (x - x0) * uy) / area;
        const depth = z0 + s * uz + t * vz;
        const at = y * this.width + x;
        if (s > -1e-4 && t > -1e-4 && s + t < 1.0001 && depth < this.depth[at]) {
          this.depth[at] = depth;
          this.face[at] = face;
          this.light[at] = DARKEST + (0.95 - DARKEST) * facing;
        }
      }
    }
  }
}

/** A parallel projection from metres to pixels, and back. */
class Camera {
  /**
   * @param {number[][]} axes the unit vectors to the right, down and away
   * @param {number[]} middle this position lies in the middle of the picture
   * @param {number} scale pixels per metre
   * @param {number[]} size
   */
  constructor(axes, middle, scale, size) {
    this.axes = axes;
    this.scale = scale;
    this.shift = axes.map(
      ([x, y, z], i) =>
        (size[i] ?? 0) / 2 - scale * (x * middle[0] + y * middle[1] + z * middle[2]),
    );
  }

  /** @param {ArrayLike<number>} positions x, y and z of each in turn */
  project(positions) {
    const pixels = new Float32Array(positions.length);
    this.axes.forEach(([x, y, z], axis) => {
      for (let i = 0; i < positions.length; i += 3) {
        const along = x * positions[i] + y * positions[i + 1] + z * positions[i + 2];
        pixels[i + axis] = this.shift[axis] + this.scale * along;
      }
    });
    return pixels;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} depth
   */
  positionAt(x, y, depth) {
    const [right, down, away] = this.axes;
    const a = (x - this.shift[0]) / this.scale;
    const b = (y - this.shift[1]) / this.scale;
    const c = (depth - this.shift[2]) / this.scale;
    return [
      a * right[0] + b * down[0] + c * away[0],
      a * right[1] + b * down[1] + c * away[1],
      a * right[2] + b * down[2] + c * away[2],
    ];
  }
}

export class MeshView {
  /** @param {Mesh} mesh */
  constructor(mesh) {
    this.mesh = mesh;
    const bytes = Uint8Array.from(atob(mesh.corners), (byte) => byte.charCodeAt(0));
    const steps = new Uint16Array(bytes.buffer);
    this.corners = Float32Array.from(steps, (count, i) => mesh.origin[i % 3] + mesh.step * count);
    const far = [0, 0, 0];
    steps.forEach((count, i) => (far[i % 3] = Math.max(far[i % 3], count * mesh.step)));
    this.middle = far.map((length, axis) => mesh.origin[axis] + length / 2);
    this.diameter = mesh.step;
    for (let i = 0; i < this.corners.length; i += 3) {
      const offset = this.middle.map((middle, axis) => this.corners[i + axis] - middle);
      this.diameter = Math.max(this.diameter, 2 * Math.hypot(...offset));
    }
    /** It begins as the array sees it. */
    this.yaw = 0;
    this.pitch = 0;
  }

  /**
   * Its near side follows the pointer.
   * @param {number} right
   * @param {number} down
   */
  turn(right, down) {
    this.yaw += RADIANS_PER_PIXEL * right;
    this.pitch = Math.min(Math.max(this.pitch + RADIANS_PER_PIXEL * down, -1.57), 1.57);
  }

  /**
   * @param {boolean} xLeft
   * @param {number[]} size
   */
  camera(xLeft, size) {
    const [cy, sy] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const [cp, sp] = [Math.cos(this.pitch), Math.sin(this.pitch)];
    const x = xLeft ? -1 : 1;
    const axes = [
      [x * cy, 0, -sy],
      [-x * sy * sp, -cp, -cy * sp],
      [x * sy * cp, -sp, cy * cp],
    ];
    return new Camera(axes, this.middle, (0.97 * size[0]) / this.diameter, size);
  }

  /**
   * @param {Camera} camera
   * @param {number[]} size
   */
  rasterise(camera, [width, height]) {
    const buffer = new DepthBuffer(width, height);
    const pixels = camera.project(this.corners);
    const half = Math.max(0.4 * this.mesh.spacing * camera.scale, LEAST_DOT_PIXELS);
    const stride = this.mesh.is_cloud ? 3 : 9;
    for (let face = 0; face < pixels.length / stride; face++) {
      const corners = pixels.subarray(face * stride, (face + 1) * stride);
      if (this.mesh.is_cloud) {
        const [x, y, z] = corners;
        buffer.fill([x - half, y - half, z, x + half, y + half, z, x - half, y + half, z], face);
        buffer.fill([x - half, y - half, z, x + half, y + half, z, x + half, y - half, z], face);
      } else {
        buffer.fill(corners, face);
      }
    }
    return buffer;
  }

  /**
   * Each pixel takes the map's value in the direction in which the array sees it.
   * @param {HTMLCanvasElement} canvas
   * @param {import("./map_data.js").Case} view
   * @param {import("./map_plot.js").MapStyle} style
   * @param {number} fineness its own pixels to one of the page's
   * @returns {import("./map_plot.js").Drawn}
   */
  draw(canvas, view, style, fineness) {
    const side = Math.max(canvas.clientWidth - 68, 50);
    const frame = new Frame({ left: 0, top: 8, width: side, height: side }, [0, 1], [0, 1]);
    const pixels = Math.round(fineness * side);
    const camera = this.camera(xRunsLeft(view, style), [pixels, pixels]);
    const buffer = this.rasterise(camera, [pixels, pixels]);
    const raster = smoothRaster(view, style.band);
    const shades = raster.power.map((power) => shadeIndex(power, style));
    const colours = palette(view.look);

    /** @param {number} at */
    const positionOf = (at) =>
      camera.positionAt(at % pixels, Math.floor(at / pixels), buffer.depth[at]);
    /** @param {number[]} position */
    const indexOf = (position) => {
      const share = view.distance / (position[2] - this.mesh.array_z);
      const x = view.centre[0] + share * (position[0] - view.centre[0]);
      const y = view.centre[1] + share * (position[1] - view.centre[1]);
      return rasterIndex(view, raster, x, y);
    };
    const image = new ImageData(pixels, pixels);
    buffer.face.forEach((face, at) => {
      if (face >= 0) {
        const isSeen = face < this.mesh.seen;
        const colour = isSeen ? colours[shades[indexOf(positionOf(at))]] : UNSEEN_GREY;
        for (let part = 0; part < 3; part++) {
          image.data[4 * at + part] = buffer.light[at] * colour[part];
        }
        image.data[4 * at + 3] = 255;
      }
    });
    const layer = document.createElement("canvas");
    [layer.width, layer.height] = [pixels, pixels];
    /** @type {CanvasRenderingContext2D} */ (layer.getContext("2d")).putImageData(image, 0, 0);
    const pen = beginPlot(canvas, frame.bottom + 8);
    pen.drawImage(layer, frame.left, frame.top, side, side);
    drawScale(pen, frame, view, style);
    const markers = listMarkers(view, style.band).map((marker) => {
      const [x, y] = camera.project(marker.position);
      return { ...marker, pixel: [frame.left + x / fineness, frame.top + y / fineness] };
    });
    [...markers].reverse().forEach((marker) => drawMarker(pen, frame, marker));
    return {
      markers,
      note: "Drag to turn it, and double-click to see it as the array does. Grey is not mapped.",
      readAt: (event) => {
        const [x, y] = frame.valuesAt(event) ?? [-1, 2];
        const at = Math.round((1 - y) * (pixels - 1)) * pixels + Math.round(x * (pixels - 1));
        if (!(buffer.face[at] >= 0 && buffer.face[at] < this.mesh.seen)) {
          return null;
        }
        return { place: positionOf(at), level: toLevel(raster.power[indexOf(positionOf(at))]) };
      },
    };
  }
}
